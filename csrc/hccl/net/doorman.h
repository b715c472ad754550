/*
 * libzmq asks this thread about each handshake, by its ZAP protocol. A listener's "domain", which never leaves the
 * process, is the very password or public key that it expects. So the doorman needs no list of communicators.
 */
#pragma once

#define DOORMAN_ADDRESS "inproc://zeromq.zap.01"

/* Answers on that REP socket for good. */
void *doorman_serve(void *socket);
