/* The export attribute of operator functions. */
#ifndef ACLNN_REF_ACLNNOP_ACLNN_UTIL_H
#define ACLNN_REF_ACLNNOP_ACLNN_UTIL_H

#define ACLNN_API __attribute__((visibility("default")))

#endif
