"""Changes that make a generated node into one of the kinds on which verdicts are easily wrong."""

from diagnosis import GPU, NIC_CARD
from nodes import KFD, MOVE_NOTIFY, P2PDMA, SYMBOLS, Node

DMABUF_ONLY = {"peermem": None, "dkms": False, "symbols": SYMBOLS + MOVE_NOTIFY + P2PDMA}
BROADCOM = ("bnxt_re", "bnxt_en", "bnxt_re", 1)
SECOND_GPU = Node.address(1, 5)


def port_down(name):
    return lambda node: node.set_port(name, state="1: DOWN")


def written(path, contents=""):
    return lambda node: node.write(path, contents)


def attributes(address, **values):
    return lambda node: node.set(address, **values)


def rdma_device_lost(node, n=0):
    node.remove(f"sys/class/infiniband/{node.nic[0]}{n}", f"sys/class/infiniband_verbs/uverbs{n}")
    node.remove(f"{node.folders[node.address(n, 6)]}/infiniband")


def card_removed(node, n=0):
    """As when the firmware no longer finds it at boot."""
    rdma_device_lost(node, n)
    node.remove(f"sys/bus/pci/devices/{node.address(n, 6)}", node.folders[node.address(n, 6)])


def roce_driver_lost(node):
    rdma_device_lost(node)
    node.set(NIC_CARD, **{"class": "0x020000\n", "bnxt_en.rdma.0/uevent": ""})


def off_the_bus(address):
    return attributes(address, config=b"\xff" * 4096)


def gpu_unlisted(node):
    node.remove(f"{KFD}/2")


def soft_roce(node):
    node.add_nic("sys/devices/virtual", "rxe0", "rxe", 1, "4: ACTIVE")


def slingshot_class(node):
    node.link("sys/class/cxi/cxi0", "sys/devices/virtual/cxi/cxi0")


def add_card(node, address, beside=NIC_CARD, vendor=0x15B3, class_code=0x020700,
             driver="mlx5_core"):
    """Under the same bridge as another card."""
    parent = node.folders[beside].rpartition("/")[0]
    return node.add_pci(parent, address, 0, vendor, class_code, driver)


def slingshot_card(node):
    add_card(node, "0000:15:01.0", GPU, 0x17DB, 0x020000, "cxi_ss1")
    node.set("0000:15:01.0", device="0x0501\n")


def second_port(state):
    def add(node):
        node.add_nic(add_card(node, "0000:16:00.1"), "mlx5_9", "mlx5", 1, state)

    return add


def virtual_function(state):
    """The eighth, whose address differs from its card's in more than the last digit."""

    def add(node):
        folder = add_card(node, "0000:16:01.0")
        node.link(f"{folder}/physfn", node.folders[NIC_CARD])
        node.set("0000:16:01.0", current_link_width="0\n", current_link_speed="Unknown\n")
        node.add_nic(folder, "mlx5_8", "mlx5", 1, state)

    return add


def card_withheld(node):
    """As in a pod that has only the virtual function."""
    node.write("dev/infiniband/uverbs0", "EPERM")


def nvswitch_bridge(**marks):
    def add(node):
        node.add_nic(add_card(node, "0000:16:02.0"), "ibp22s2", "mlx5", 1, "4: ACTIVE")
        node.set("0000:16:02.0", device="0x1021\n", **marks)

    return add


def cpu(vendor, family):
    return written("proc/cpuinfo", f"vendor_id\t: {vendor}\ncpu family\t: {family}\n")


INTEL, ZEN = cpu("GenuineIntel", 6), cpu("AuthenticAMD", 25)


def xeon_host_bridges(node):
    for bus in ("10", "20"):
        node.add_pci(f"sys/devices/pci0000:{bus}", f"0000:{bus}:00.0", 0, 0x8086, 0x088000)
        node.set(f"0000:{bus}:00.0", device="0x09a2\n")


def amdgpu_holds_the_rdma_core(node):
    node.link("sys/module/ib_uverbs/holders/amdgpu", "sys/module/amdgpu")
