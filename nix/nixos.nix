self:
{ config, lib, pkgs, ... }:
let
  cfg = config.services.lathe;
  service = import ./service.nix self { inherit lib pkgs cfg; prefix = "/opt/lathe"; };
in
{
  options.services.lathe = service.options;

  config = lib.mkIf cfg.enable {
    environment.systemPackages = [ cfg.package ];
    environment.variables.LATHE_PREFIX = "/opt/lathe";
    environment.etc."lathe/config.toml".source = service.configFile;

    # The package has these units, so what follows becomes their drop-ins.
    systemd.packages = [ cfg.package ];
    systemd.sockets.lathe.socketConfig = service.dropIns.socket;
    systemd.services = {
      lathe.serviceConfig = service.dropIns.service // { BindReadOnlyPaths = service.projects; };
      lathe.path = [ pkgs.git ];
      # Some settings are read only at the start.
      lathe.restartTriggers = [ service.configFile ];
      lathe-follow.serviceConfig = service.dropIns.follow;
      lathe-gate.path = [ pkgs.git ];
      lathe-release = {
        unitConfig = service.release.Unit;
        serviceConfig = service.release.Service;
        path = [ config.nix.package ];
        wantedBy = [ "multi-user.target" ];
      };
    };
  };
}
