"""Builds sysroots from short descriptions, laid out as the kernel lays out /sys and /proc."""

import gzip
import ipaddress
import os
import shutil
import struct
from dataclasses import dataclass, field
from pathlib import Path

GIB = 1 << 30
RELEASE = "6.8.0-45-generic"
KFD = "sys/devices/virtual/kfd/kfd/topology/nodes"
SERIAL = 0x5EC2E75EC2E75EC2  # stands wherever a real node has something that identifies it
ACS_SOURCE_VALIDATION, ACS_DEFAULT = 0x01, 0x1D

# Every kernel has these, whatever its options.
SYMBOLS = ("pci_enable_device", "dma_pci_p2pdma_supported", "dma_buf_export")
MOVE_NOTIFY = ("dma_buf_move_notify",)
P2PDMA = ("pci_p2pdma_add_resource", "pci_p2pdma_distance_many")
INTERFACE = ("ib_register_peer_memory_client",)


def kconfig(version="6.8.12", p2pdma="y", move_notify="y", amd_p2p=None, filler=3, local=""):
    """None leaves an option out."""

    def line(name, value):
        if value is None:
            return []
        return [f"# CONFIG_{name} is not set" if value == "n" else f"CONFIG_{name}={value}"]

    lines = ["#", "# Automatically generated file; DO NOT EDIT."]
    lines += [f"# Linux/x86 {version} Kernel Configuration"] if version else []
    lines += ["#", f'CONFIG_LOCALVERSION="{local}"', "CONFIG_MMU=y", "CONFIG_PCI=y"]
    lines += line("PCI_P2PDMA", p2pdma) + line("HSA_AMD_P2P", amd_p2p)
    lines += [text for n in range(filler) for text in line(f"DRIVER_NUMBER_{n}", "ymn"[n % 3])]
    lines += line("DMABUF_MOVE_NOTIFY", move_notify) + ["CONFIG_PROC_FS=y"]
    return "\n".join(lines) + "\n"


def config_space(vendor, class_code, port_type, acs):
    """With PCI Express, a serial number, and ACS unless that is None."""
    space = bytearray(4096)
    struct.pack_into("<HHHHI", space, 0, vendor, 0x1000, 6, 0x10, class_code << 8)
    space[0x0E], space[0x34] = class_code >> 8 == 0x0604, 0x40
    struct.pack_into("<BBH", space, 0x40, 0x10, 0, port_type << 4 | 2)
    struct.pack_into("<IQ", space, 0x100, (0 if acs is None else 0x140 << 20) | 0x10003, SERIAL)
    if acs is not None:
        struct.pack_into("<IHH", space, 0x140, 0x1000D, 0x5F, acs)
    return bytes(space)


@dataclass
class Node:
    """A healthy node unless told otherwise. GPU n and NIC n share switch n."""

    gpus: int = 1
    nics: int = 1
    management_nics: int = 0  # on root ports of their own, and every second one is down
    partitions: int = 1
    nvidia: tuple = ()  # the GPUs that are NVIDIA's; the rest are AMD's
    nvidia_peermem: bool = True
    nvidia_open: bool = True  # as opposed to the proprietary kernel module
    release: str = RELEASE
    configs: dict = field(default_factory=lambda: {"boot/config-{}": kconfig()})
    symbols: tuple = SYMBOLS + MOVE_NOTIFY + P2PDMA + INTERFACE
    other_symbols: int = 0
    peermem: str = "sys/kernel/mm"  # where the client is listed; None for nowhere
    dkms: bool = True
    nic: tuple = ("mlx5_", "mlx5_core", "mlx5", 1)  # name, driver, provider, ABI
    bar: int = 256 * GIB
    switch_acs: int = ACS_SOURCE_VALIDATION
    root_port_acs: int = 0
    iommu: str = "identity"  # None for no IOMMU
    cmdline: str = "iommu=pt"
    memlock: str = "unlimited"
    nofile: int = 1048576
    numa_balancing: int = 0
    virtual: bool = False
    roce: bool = False  # with all that a RoCE node shows; NIC n is 10.1.n.2/24 on railn
    ours: tuple = None  # in a container, the GPUs that it was given

    def build(self, root):
        self.root, self.folders, self.rdma_devices = Path(root), {}, 0
        self.add_kernel()
        amd = set(range(self.gpus)) - set(self.nvidia)
        if amd or not self.nvidia:
            self.add_amdgpu()
        if self.nvidia:
            self.add_nvidia_driver()
        for n in range(max(self.gpus, self.nics)):
            self.add_switch(n)
        for n in range(self.management_nics):
            port = self.add_pci("sys/devices/pci00ff:00", f"00ff:00:{n + 1:02x}.0", 0, port_type=4)
            card = self.add_pci(port, f"00ff:{n + 1:02x}:00.0", 0, 0x8086, 0x020000, "ice")
            self.add_management_nic(card, n)
        if self.roce:
            self.add_roce()
        if amd and self.ours != ():
            self.write("dev/kfd", "")
        return self

    def remove(self, *paths):
        for path in (self.root / path for path in paths):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def unbind_gpu(self, n):
        folder = self.folders[self.address(n, 5)]
        self.remove(f"{folder}/driver", f"{folder}/drm", f"{KFD}/{n + 1}")

    def set_port(self, name, **attributes):
        for attribute, value in attributes.items():
            self.write(f"sys/class/infiniband/{name}/ports/1/{attribute}", f"{value}\n")

    def set_environment(self, **variables):
        self.write("proc/self/environ", "".join(f"{n}={v}\0" for n, v in variables.items()))

    def force_class(self, name, value):
        rule = "src_ip=10.1.0.2,tclass=8"
        self.write(f"sys/class/infiniband/{name}/tc/1/traffic_class",
                   f"Global tclass={value}\n{rule}\n")

    def set_addresses(self, n, *addresses, link_local=True):
        """As mlx5 fills its table: the link-local GID first, and each as RoCE v1 and then v2."""
        name = f"{self.nic[0]}{n}"
        texts = [f"fe80::5ec2:e7ff:fe5e:{n + 1:x}"] * link_local + list(addresses)
        for index in range(16):
            text = texts[index // 2] if index // 2 < len(texts) else None
            gid = ipaddress.IPv6Address(f"::ffff:{text}" if text and "." in text else text or 0)
            files = {f"gids/{index}": gid.packed.hex(":", 2)}
            if text:
                files[f"gid_attrs/types/{index}"] = "RoCE v2" if index % 2 else "IB/RoCE v1"
                files[f"gid_attrs/ndevs/{index}"] = f"rail{n}"
            self.set_port(name, **files)

    def set_routes(self, *routes, path="proc/net/route"):
        """Each is INTERFACE PREFIX, and then a gateway if it has one."""
        lines = ["Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\tMTU\tWindow"]
        for interface, prefix, *gateway in map(str.split, routes):
            to, flags = ipaddress.ip_network(prefix), 1 + 2 * len(gateway)
            via = ipaddress.ip_address(gateway[0]) if gateway else type(to.netmask)(0)
            if to.version == 6:
                lines.append(f"{to.network_address.packed.hex()} {to.prefixlen:02x} {0:032x} 00 "
                             f"{via.packed.hex()} 00000100 1 0 {flags:08x} {interface}")
                continue
            a, b, c = (x.packed[::-1].hex().upper() for x in (to.network_address, via, to.netmask))
            lines.append(f"{interface}\t{a}\t{b}\t{flags:04X}\t0\t0\t0\t{c}\t0\t0\t0")
        self.write(path, "\n".join(lines["ipv6" in path:]) + "\n")

    def add_roce(self):
        for n in range(self.nics):
            name = f"{self.nic[0]}{n}"
            self.set_port(name, link_layer="Ethernet", phys_state="5: LinkUp")
            self.set_port(name, **{"counters/link_downed": 0, "hw_counters/packet_seq_err": 0})
            self.set_addresses(n, f"10.1.{n}.2")
            self.write(f"sys/class/infiniband/{name}/fw_ver", "28.43.1014\n")
            self.write(f"sys/class/infiniband/{name}/board_id", "MT_0000000838\n")
            self.write(f"sys/class/net/rail{n}/mtu", "9000\n")
            for setting in ("arp_ignore", "arp_filter", "rp_filter"):
                self.write(f"proc/sys/net/ipv4/conf/rail{n}/{setting}", "0\n")
        for address in self.folders:
            self.set(address, aer_dev_fatal="DLP 0\nTOTAL_ERR_FATAL 0\n",
                     aer_dev_correctable="RxErr 0\nTOTAL_ERR_COR 0\n")
        self.set_routes("mgmt0 0.0.0.0/0 203.0.113.1",
                        *(f"rail{n} 10.1.{n}.0/24" for n in range(self.nics)))
        self.set_environment(HOME=f"/home/{SERIAL:x}")

    def write(self, path, contents):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else str(contents).encode())

    def link(self, path, target):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.root / target).mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.path.relpath(self.root / target, path.parent))

    def set(self, address, **attributes):
        for name, value in attributes.items():
            self.write(f"{self.folders[address]}/{name}", value)

    @staticmethod
    def address(n, bus, device=0):
        """Under root port n. Bus 2 has the switch's ports, 5 the GPU and 6 the NIC."""
        return f"{n // 8:04x}:{0x10 * (n % 8 + 1) + bus:02x}:{device:02x}.0"

    def add_kernel(self):
        self.write("proc/sys/kernel/osrelease", f"{self.release}\n")
        self.write("proc/sys/kernel/numa_balancing", f"{self.numa_balancing}\n")
        self.write("proc/cmdline", f"root=UUID={SERIAL:x} ro {self.cmdline} ip=192.0.2.7\n")
        flags = "fpu sse2" + " hypervisor" * self.virtual
        self.write("proc/cpuinfo", f"processor\t: 0\nflags\t\t: {flags}\nSerial\t\t: {SERIAL:x}\n")
        self.write(
            "proc/self/limits",
            "Limit                     Soft Limit           Hard Limit           Units\n"
            f"Max open files            {self.nofile:<20} 1048576              files\n"
            f"Max locked memory         {self.memlock:<20} unlimited            bytes\n",
        )
        for path, text in self.configs.items():
            packed = gzip.compress(text.encode()) if path.endswith(".gz") else text
            self.write(path.format(self.release), packed)
        if self.symbols is not None:
            names = [f"some_kernel_function_{n}" for n in range(self.other_symbols)]
            lines = [f"{SERIAL:016x} T {name}\n" for name in names + list(self.symbols)]
            self.write("proc/kallsyms", "".join(lines))
        (self.root / "sys/class/iommu").mkdir(parents=True)
        if self.iommu:
            self.link("sys/class/iommu/ivhd0", "sys/devices/virtual/iommu/ivhd0")
        self.write("dev/null", "")

    def add_amdgpu(self):
        self.write(f"{KFD}/0/properties", "cpu_cores_count 96\nsimd_count 0\ndrm_render_minor 0\n")
        if self.peermem:
            self.write(f"{self.peermem}/memory_peers/amdkfd/version", "1.0\n")
        self.write("sys/module/amdgpu/taint", "OE\n" if self.dkms else "\n")
        if self.dkms:
            self.write("sys/module/amdgpu/version", "6.10.5\n")

    def add_nvidia_driver(self):
        self.write("sys/module/nvidia/taint", "OE\n" if self.nvidia_open else "POE\n")
        self.write("sys/module/nvidia/version", "570.86.15\n")
        if self.nvidia_peermem:
            self.write("sys/module/nvidia_peermem/initstate", "live\n")
        if self.ours != ():
            self.write("dev/nvidiactl", "")

    def add_pci(self, parent, address, numa, vendor=0x1022, class_code=0x060400, driver="pcieport",
                port_type=0, acs=None):
        folder = self.folders[address] = f"{parent}/{address}"
        self.set(address, vendor=f"0x{vendor:04x}\n", device="0x1000\n", irq="0\n")
        self.set(address, numa_node=f"{numa}\n", **{"class": f"0x{class_code:06x}\n"})
        self.set(address, config=config_space(vendor, class_code, port_type, acs))
        start = SERIAL >> 20 << 8
        # A BAR of 64 bits takes two lines, so NVIDIA's BAR1 is on the third.
        sizes = {"amdgpu": [self.bar], "nvidia": [16 << 20, 0, self.bar]}.get(driver, [1 << 20])
        bars = [(start, start + size - 1, 0x14220C) if size else (0, 0, 0) for size in sizes]
        lines = ["0x%016x 0x%016x 0x%016x\n" % bar for bar in (bars + [(0, 0, 0)] * 6)[:7]]
        self.set(address, resource="".join(lines))
        for which in ("current", "max"):
            self.write(f"{folder}/{which}_link_speed", "32.0 GT/s PCIe\n")
            self.write(f"{folder}/{which}_link_width", "16\n")
        self.link(f"sys/bus/pci/devices/{address}", folder)
        self.link(f"{folder}/driver", f"sys/bus/pci/drivers/{driver}")
        if self.iommu:
            group = f"sys/kernel/iommu_groups/{len(self.folders)}"
            self.link(f"{folder}/iommu_group", group)
            self.write(f"{group}/type", f"{self.iommu}\n")
        return folder

    def add_switch(self, n):
        numa = n % 8 // 4

        def bridge(parent, bus, device, port_type, acs=None, vendor=0x1000):
            address = self.address(n, bus, device)
            return self.add_pci(parent, address, numa, vendor, port_type=port_type, acs=acs)

        host = f"sys/devices/pci{self.address(n, 0)[:7]}"
        switch = bridge(bridge(host, 0, 1, 4, self.root_port_acs), 1, 0, 5)
        if n in self.nvidia:
            port = bridge(switch, 2, 0, 6, self.switch_acs)
            self.add_pci(port, self.address(n, 5), numa, 0x10DE, 0x030200, "nvidia")
            self.add_nvidia_gpu(n)
        elif n < self.gpus:
            # An AMD GPU has a switch of its own inside.
            inner = bridge(bridge(switch, 2, 0, 6, self.switch_acs), 3, 0, 5, vendor=0x1002)
            port = bridge(inner, 4, 0, 6, vendor=0x1002)
            card = self.add_pci(port, self.address(n, 5), numa, 0x1002, 0x120000, "amdgpu")
            self.add_gpu(n, card)
        if n < self.nics:
            name, driver, provider, abi = self.nic
            port = bridge(switch, 2, 1, 6, self.switch_acs)
            card = self.add_pci(port, self.address(n, 6), numa, 0x15B3, 0x020700, driver)
            self.add_nic(card, f"{name}{n}", provider, abi, "4: ACTIVE")

    def add_gpu(self, n, folder):
        self.write(f"{folder}/mem_info_vram_total", f"{192 * GIB}\n")
        self.write(f"{folder}/mem_info_vis_vram_total", f"{min(self.bar, 192 * GIB)}\n")
        self.write(f"{folder}/unique_id", f"{SERIAL:x}\n")
        (self.root / f"{folder}/drm/renderD{128 + n * self.partitions}").mkdir(parents=True)
        for part in range(self.partitions):
            index = n * self.partitions + part
            (self.root / f"{KFD}/{index + 1}").mkdir()
            if self.ours is not None and n not in self.ours:
                continue
            location = int(self.address(n, 5)[5:7], 16) << 8 | part
            self.write(
                f"{KFD}/{index + 1}/properties",
                f"cpu_cores_count 0\nsimd_count 1216\nlocation_id {location}\ndomain {n // 8}\n"
                f"drm_render_minor {128 + index}\nhive_id {SERIAL}\nunique_id {SERIAL}\n",
            )
            self.write(f"dev/dri/renderD{128 + index}", "")

    def add_nvidia_gpu(self, n):
        if self.ours is None or n in self.ours:
            self.write(
                f"proc/driver/nvidia/gpus/{self.address(n, 5)}/information",
                f"Model: \t\t NVIDIA H100\nGPU UUID: \t GPU-{SERIAL:x}\nDevice Minor: \t {n}\n",
            )
            self.write(f"dev/nvidia{n}", "")

    def add_management_nic(self, card, n):
        self.add_nic(card, f"irdma{n}", "irdma", 5, "1: DOWN" if n % 2 else "4: ACTIVE")
        self.set_port(f"irdma{n}", rate="25 Gb/sec (1X EDR)")

    def add_nic(self, card, name, provider, abi, state):
        uverbs = f"uverbs{self.rdma_devices}"
        self.rdma_devices += 1
        self.link(f"sys/class/infiniband/{name}", f"{card}/infiniband/{name}")
        self.link(f"{card}/infiniband/{name}/device", card)
        self.write(f"{card}/infiniband/{name}/node_guid", f"{SERIAL:x}\n")
        self.write(f"{card}/infiniband/{name}/ports/1/state", f"{state}\n")
        self.write(f"{card}/infiniband/{name}/ports/1/rate", "400 Gb/sec (4X NDR)\n")
        self.link(f"sys/class/infiniband_verbs/{uverbs}", f"{card}/infiniband_verbs/{uverbs}")
        self.write(f"{card}/infiniband_verbs/{uverbs}/ibdev", f"{name}\n")
        self.write(f"{card}/infiniband_verbs/{uverbs}/abi_version", f"{abi}\n")
        self.write(f"dev/infiniband/{uverbs}", "")
        self.write(f"etc/libibverbs.d/{provider}.driver", f"driver {provider}\n")
