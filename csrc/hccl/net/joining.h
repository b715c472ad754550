/* A rank's side of the meeting. */
#pragma once

#include "hccl/net/meeting.h"

/* Waits until all ranks have come, and gives where each listens. */
HcclResult join_meeting(const char *function, const Invitation *invitation, const Application *application,
                        Member *members);
