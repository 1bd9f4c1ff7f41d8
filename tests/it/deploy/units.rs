use super::*;
use crate::support::{Run, installed};

#[test]
fn units_are_written_for_a_prefix_with_the_users_words_quoted() {
    let world = World::new("//- a 100% $HOME/app.py\n");
    let install = |options: &[&str]| {
        let fixed = ["deploy", "units", "install", "--user", "--prefix", "/my/lathe", "--out", "units", "--project"];
        world.run(&[&["--json"], &fixed[..], options].concat()).json()
    };
    install(&["a 100% $HOME", "--listen", "9000", "--sandbox", "--", "--allow-host", "a\"b"]);
    let project = format!(r#""{}/a 100%% $"#, world.project.display());
    let expected = format!(
        "ExecStart=/my/lathe/bin/lathe mcp serve --http \"--project\" {project}$HOME\" \"--allow-host\" \"a\\\"b\"\n\
         BindPaths={project}HOME\"\n"
    );
    assert!(world.read("units/lathe.service.d/20-install.conf").ends_with(&expected));
    assert!(world.read("units/lathe.socket.d/20-install.conf").ends_with("ListenStream=127.0.0.1:9000\n"));
    assert!(world.read("units/lathe-follow.path").contains("PathExists=/my/lathe/moved"));

    assert_eq!(install(&["."])["changed"][0], "lathe.service.d/10-sandbox.conf");
    assert_eq!(install(&["."])["changed"], json!([]));
    assert_eq!(install(&[".", "--", "x\nUser=root"])["error"]["code"], "INVALID_ARGUMENT");
    assert_eq!(install(&["missing"])["error"]["code"], "NOT_FOUND");
}

#[test]
fn without_systemd_nothing_is_installed() {
    let world = World::new("");
    install(&world, "one", &[]);
    let mut command = world.command(&["deploy", "units", "install", "--user", "--project", "."]);
    assert!(Run::of(command.env("PATH", "/nowhere")).stderr.contains("check that systemd runs here"));
    assert!(!world.home.join(".config").exists());
}

#[test]
#[ignore = "boots a guest with real systemd"]
fn the_appliance_runs_under_real_systemd() {
    let world = World::new("");
    let (opt, guest) = (world.root.join("opt"), installed("guest"));
    // Emulation makes every byte that is hashed count.
    Run::of(world.program("strip").args([LATHE, "-o", "stripped"])).succeeded();
    let build =
        |name: &str| program(&world, name, [fs::read(world.project.join("stripped")).unwrap(), name.into()].concat());
    let stage = |file: String, option| install_file(&world, &file, &["--prefix", "../opt/lathe", option]);
    let releases = format!(
        "A={} B={} BAD={} C={:.16}",
        stage(build("a"), "--allow-downgrade"),
        stage(build("b"), "--no-promote"),
        stage(program(&world, "bad", stand_in("99.0.0", "bad", &[])), "--no-promote"),
        Run::of(world.program("sha256sum").arg(build("opt/next/lathe"))).succeeded(),
    );
    world.write(opt.join("releases.env"), releases);
    world.write(opt.join("guest.sh"), source("tests/it/deploy/guest.sh"));
    let manual = source("docs/operations.md");
    for (name, heading) in [("rotate", "## Rotate the token"), ("back-up", "## Back up"), ("restore", "## Restore")] {
        let block = manual.split_once(heading).unwrap().1.split("```").nth(1).unwrap();
        world.write(opt.join("manual").join(name), block.trim_start_matches("sh"));
    }
    world.write(opt.join("quadlet/lathe.container"), source("deploy/lathe.container"));
    fs::copy(installed("busybox.tar"), opt.join("busybox.tar")).unwrap();
    Run::of(world.program("mke2fs").args(["-q", "-t", "ext4", "-d", "../opt", "opt.img", "2G"])).succeeded();

    let job = "mount /dev/nvme0n2 /opt && chown -R 0:0 /opt && bash /opt/guest.sh >/dev/ttyS0 2>&1";
    let kernel_line = format!(
        "root=/dev/nvme0n1 rw rootwait console=ttyS0 quiet panic=-1 mitigations=off systemd.show_status=false \
         systemd.mask=ldconfig.service systemd.mask=systemd-journal-catalog-update.service \
         systemd.run_success_action=poweroff-force systemd.run_failure_action=poweroff-force \
         systemd.run=\"/bin/sh -c '{job}'\""
    );
    let options = "-L qemu/usr/share/qemu -L qemu/usr/share/seabios -accel tcg -smp 2 -m 2048 -nodefaults -display none \
        -nic none -no-reboot -serial stdio -kernel kernel -snapshot -device nvme,id=disks,serial=1 \
        -drive file=root.img,format=raw,if=none,id=root -device nvme-ns,drive=root -device nvme-ns,drive=opt";
    let mut qemu = world.program("timeout");
    qemu.current_dir(guest).env("QEMU_MODULE_DIR", "qemu/usr/lib/x86_64-linux-gnu/qemu");
    qemu.args(["900", "qemu/usr/bin/qemu-system-x86_64", "-append", &kernel_line]).args(options.split_whitespace());
    qemu.args(["-drive", &format!("file={}/opt.img,format=raw,if=none,id=opt", world.project.display())]);
    let console = Run::of(&mut qemu).succeeded();
    println!("{console}");
    assert!(console.contains("RESULT=PASS"));
}
