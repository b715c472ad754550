#include "kernels/engine/chain.h"

void chain_add(Chain *chain, Job *job) {
    *(chain->last ? &chain->last->next : &chain->first) = job;
    chain->last = job;
    chain->scratch_bytes = max64(chain->scratch_bytes, job->scratch_bytes);
}

void chain_run(const Chain *chain, Launch *launch) {
    for (Job *job = chain->first; job && !launch_has_failed(launch); job = job->next) {
        if (job->scratch_bytes) job->scratch = chain->temporaries + chain->temporary_bytes;
        job->run(job, launch);
        if (launch->skip_past) job = launch->skip_past;
        launch->skip_past = NULL;
    }
}
