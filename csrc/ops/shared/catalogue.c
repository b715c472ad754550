/* Finds an operator by its name. */
#include <string.h>

#include "aclnn_ref.h"
#include "core/settings.h"
#include "runtime/call/call.h"

/* The build writes this list, which ends with NULL. */
extern const Operator *const all_operators[];

uint64_t aclrefGetOperatorDtypes(const char *name) {
    for (const Operator *const *op = all_operators; name && *op; op++)
        if (!strcmp((*op)->name, name)) return operator_dtypes(*op, settings_target()->chip)->dtypes;
    return 0;
}
