/* The whole runtime. Operators have their own headers under aclnnop/. */
#ifndef ACLNN_REF_ACL_ACL_H
#define ACLNN_REF_ACL_ACL_H

#include "acl/acl_mdl.h"
#include "acl/acl_op.h"
#include "acl/acl_rt.h"

#endif
