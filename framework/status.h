/* How a result can end. */
#ifndef FRAMEWORK_STATUS_H
#define FRAMEWORK_STATUS_H

/* From best to worst. */
enum status { STATUS_PASS, STATUS_SKIP, STATUS_XFAIL, STATUS_FAIL, STATUS_ERROR, STATUS_COUNT };

/* The causes that the framework gives. Those of skips belong to the fixtures. */
#define CAUSE_CHECK "check"
#define CAUSE_REQUIRED "required"
#define CAUSE_BROKEN "broken"
#define CAUSE_NO_CHECKS "no-checks"
#define CAUSE_CRASH "crash"
#define CAUSE_EXIT "exit"
#define CAUSE_TIMEOUT "timeout"
#define CAUSE_UNKILLABLE "unkillable"
#define CAUSE_MEMCHECK "memcheck"
#define CAUSE_CANCELLED "cancelled"
#define CAUSE_INTERRUPTED "interrupted"
#define CAUSE_STUCK "device-stuck"
#define CAUSE_EXPECTED "expected"
#define CAUSE_WARNING "warning"
#define CAUSE_DISCOVERY "discovery-failed"
#define CAUSE_CONTROL "control-failed"
#define CAUSE_DESELECTED "deselected"

#endif
