# The counterpart of deploy/Containerfile.
{
  dockerTools,
  busybox,
  gitMinimal,
  lathe,
}:
dockerTools.buildLayeredImage {
  name = "localhost/lathe";
  tag = "latest";
  contents = [ busybox dockerTools.caCertificates gitMinimal lathe ];
  fakeRootCommands = ''
    mkdir -p project var/lib/lathe
    mkdir -m 1777 tmp
    chown 10001:10001 var/lib/lathe
    printf '[safe]\ndirectory = *\n' >gitconfig
  '';
  config = {
    Entrypoint = [ "/bin/lathe" ];
    Cmd = [ "mcp" "serve" ];
    Env = [ "PATH=/bin" "HOME=/var/lib/lathe" "XDG_CONFIG_HOME=/etc" "MCP_HTTP_HOST=0.0.0.0" "GIT_CONFIG_SYSTEM=/gitconfig" ];
    User = "10001:10001";
    WorkingDir = "/project";
    Volumes."/var/lib/lathe" = { };
    ExposedPorts."8000/tcp" = { };
  };
}
