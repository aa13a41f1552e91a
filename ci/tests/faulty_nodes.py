"""The test nodes of ci/faults/table. Each is a healthy node with one thing wrong."""

from diagnosis import NIC_CARD
from nodes import ACS_DEFAULT, Node, kconfig


def described(**description):
    return lambda root: Node(**description).build(root)


def changed(change, **description):
    return lambda root: change(Node(**description).build(root))


def with_other_class(node):
    node.force_class("mlx5_0", 106)
    node.set_environment(NCCL_IB_TC=0)


SLOW, RECOVERING = "100 Gb/sec (1X NDR)", "6: LinkErrorRecovery"
TWO_RAILS = {"gpus": 2, "nics": 2, "roce": True}


FAULTY_NODES = {
    "node-kernel-without-p2pdma": described(configs={"boot/config-{}": kconfig(p2pdma="n")}),
    "node-without-client": described(peermem=None, configs={"boot/config-{}": kconfig(p2pdma="n")}),
    "node-gpu-unbound": changed(lambda node: node.unbind_gpu(0)),
    "node-render-node-fails": changed(lambda node: node.write("dev/dri/renderD128", "EIO")),
    "node-small-bar": described(bar=256 << 20),
    "node-uverbs-fails": changed(lambda node: node.write("dev/infiniband/uverbs0", "EIO")),
    "node-port-down": changed(lambda node: node.set_port("mlx5_0", state="1: DOWN")),
    "node-acs-redirects": described(switch_acs=ACS_DEFAULT),
    "node-narrow-link": changed(lambda node: node.set(NIC_CARD, current_link_width="8\n")),
    "node-iommu-translates": described(iommu="DMA-FQ", cmdline=""),
    "node-low-memlock": described(memlock="65536"),
    "node-few-files": described(nofile=1024),
    "node-numa-balancing": described(numa_balancing=1),
    "node-slow-port": changed(lambda node: node.set_port("mlx5_1", rate=SLOW), **TWO_RAILS),
    "node-small-mtu": changed(lambda node: node.write("sys/class/net/rail0/mtu", 1500), roce=True),
    "node-ipv6-only": changed(lambda node: node.set_addresses(0, "fd00:1::2"), roce=True),
    "node-no-route": changed(lambda node: node.set_routes("rail0 10.1.0.2/31"), roce=True),
    "node-other-class": changed(with_other_class, roce=True),
    "node-link-recovers": changed(lambda node: node.set_port("mlx5_0", phys_state=RECOVERING)),
    "node-old-firmware": changed(
        lambda node: node.write("sys/class/infiniband/mlx5_1/fw_ver", "28.39.1002"), **TWO_RAILS
    ),
    "node-far-nic": described(gpus=2, nvidia=(0, 1), ours=(1,)),
    "node-fatal-aer": changed(lambda node: node.set(NIC_CARD, aer_dev_fatal="TOTAL_ERR_FATAL 12")),
    "node-nic-withheld": changed(lambda node: node.remove("dev/infiniband")),
    "node-rdma-off": changed(lambda node: node.set_environment(NCCL_IB_DISABLE=1)),
}
