"""Fetches and builds, once, what the boards are made of: qemu, a kernel, its drivers, busybox and ffmpeg."""

import hashlib
import lzma
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .debian import Archive

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target/board"
PARTS = WORK / "parts"
QEMU = PARTS / "qemu/usr/bin/qemu-system-aarch64"
KERNEL = PARTS / "vmlinuz"
PI_DEVICE_TREE = PARTS / "bcm2837-rpi-3-b.dtb"
BUSYBOX = PARTS / "busybox"
MODULES = PARTS / "modules"
# The guest's /usr. As a disk, it costs nothing to the scenarios that do not record.
FFMPEG_DISK = PARTS / "ffmpeg.ext4"
ARM_SYSROOT = Path("/usr/aarch64-linux-gnu")

DRIVERS = ["vivid", "xhci_pci", "ftdi_sio", "virtio_blk", "usb_storage", "sd_mod"]
FILE_SYSTEMS = ["crc32c_generic", "ext4", "nls_utf8", "exfat"]


def prepare() -> None:
    recipe, stamp = hashlib.sha256(Path(__file__).read_bytes()).hexdigest(), PARTS / "recipe"
    if not stamp.exists() or stamp.read_text() != recipe:
        print(f"Fetching qemu, and a kernel and ffmpeg for arm64, into {PARTS}", flush=True)
        shutil.rmtree(PARTS, ignore_errors=True)
        PARTS.mkdir(parents=True)
        with tempfile.TemporaryDirectory(dir=WORK) as scratch:
            archive = Archive(Path(scratch, "apt"))
            fetch_qemu(archive)
            fetch_guest(archive, Path(scratch, "guest"))
            fetch_ffmpeg(archive, Path(scratch, "ffmpeg"))
        stamp.write_text(recipe)
    # A kept target folder may outlive the machine that had these installed.
    subprocess.run([ROOT / "scripts/need", *(PARTS / "libraries").read_text().split()], check=True)


def fetch_qemu(archive: Archive) -> None:
    archive.unpack(["qemu-system-arm"], PARTS / "qemu")
    (PARTS / "libraries").write_text(" ".join(archive.dependencies("qemu-system-arm", "lib")))


def fetch_guest(archive: Archive, tree: Path) -> None:
    (image,) = archive.dependencies("linux-image-arm64:arm64", "linux-image-")
    release = image.removeprefix("linux-image-")
    version = release.removesuffix("-arm64")
    headers = [f"linux-headers-{release}:arm64", f"linux-headers-{version}-common", f"linux-kbuild-{version}"]
    archive.unpack([f"{image}:arm64", *headers, "v4l2loopback-dkms", "busybox-static:arm64"], tree)

    shutil.copy(tree / f"boot/vmlinuz-{release}", KERNEL)
    shutil.copy(tree / f"usr/lib/{image}/broadcom/{PI_DEVICE_TREE.name}", PI_DEVICE_TREE)
    shutil.copy(tree / "bin/busybox", BUSYBOX)

    (loopback,) = tree.glob("usr/src/v4l2loopback-*")
    build_module(loopback, tree / f"usr/src/linux-headers-{version}-common", tree / f"usr/src/linux-headers-{release}")
    modules = {path.name.split(".")[0].replace("-", "_"): path for path in tree.glob("lib/modules/*/kernel/**/*.ko.xz")}
    modules["v4l2loopback"] = loopback / "v4l2loopback.ko"
    for name in [*DRIVERS, *FILE_SYSTEMS, "v4l2loopback"]:
        copy_module(name, modules, MODULES / release)


def fetch_ffmpeg(archive: Archive, tree: Path) -> None:
    archive.unpack(archive.all_needed_by("ffmpeg"), tree)
    libraries = {path.name: path for path in tree.rglob("*.so*")}
    usr = tree / "guest"
    for folder in ["bin", "lib"]:
        (usr / folder).mkdir(parents=True)
    for program in ["ffmpeg", "ffprobe"]:
        copy_linked(tree / "usr/bin" / program, usr / "bin", libraries, usr / "lib")
    subprocess.run(["mkfs.ext4", "-q", "-O", "^has_journal", "-d", usr, FFMPEG_DISK, "400M"], check=True)


def copy_linked(file: Path, into: Path, libraries: dict[str, Path], libraries_into: Path) -> None:
    """Copies a program or a library, and all the libraries that it needs."""
    if (into / file.name).exists():
        return
    shutil.copy(file, into)
    headers = subprocess.check_output(["aarch64-linux-gnu-objdump", "--private-headers", file], text=True)
    for needed in re.findall(r"NEEDED +(\S+)", headers):
        copy_linked(libraries[needed], libraries_into, libraries, libraries_into)


def build_module(source: Path, common_headers: Path, arm64_headers: Path) -> None:
    # The packaged Makefile looks for the common headers where they would be if installed.
    (arm64_headers / "Makefile").write_text(f"include {common_headers}/Makefile\n")
    # Type information for BPF would need pahole.
    subprocess.run(["make", "-s", "-C", arm64_headers, f"M={source}", "CONFIG_DEBUG_INFO_BTF_MODULES="], check=True)


def copy_module(name: str, modules: dict[str, Path], into: Path) -> None:
    """Copies a module and all that it needs, uncompressed, which spares the slow guest that work."""
    copy = into / f"{name}.ko"
    if copy.exists():
        return
    code = modules[name].read_bytes()
    if modules[name].suffix == ".xz":
        code = lzma.decompress(code)
    into.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(code)
    (needs,) = re.findall(rb"\0depends=([^\0]*)", code)
    for needed in filter(None, needs.decode().split(",")):
        copy_module(needed.replace("-", "_"), modules, into)
