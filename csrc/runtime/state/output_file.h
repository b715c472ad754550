/* The files of ACLNN_REF_RECORD and ACLNN_REF_REPORT. Every process of a job gets the same name, and needs its own. */
#pragma once

#include <stdio.h>

typedef struct {
    const char *variable;
    FILE *stream; /* NULL unless it is open */
} OutputFile;

/*
 * Opens and empties the file. In its name, %r stands for the rank, %p for the process id and %% for %. A rank whose
 * name has neither gets ".rank1" before the extension, and a process that finds the file in another's use gets its id
 * there. Returns 0, or `status` with a message.
 */
int output_file_open(OutputFile *file, const char *pattern, int status, const char *function);

/* Writes out what is buffered, so that a forked child inherits none of it. A failure is said, and closes the file. */
void output_file_flush(OutputFile *file);

void output_file_close(OutputFile *file);
