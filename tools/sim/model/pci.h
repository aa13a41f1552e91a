/* Where the GPUs and a guest's NICs sit in PCI Express, as sysfs shows it. */
#ifndef SIM_MODEL_PCI_H
#define SIM_MODEL_PCI_H

#include "tools/sim/model/tree.h"
#include "tools/sim/settings.h"

void pci_build(struct tree *tree, const struct settings *settings);

#endif
