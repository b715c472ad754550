# libhccl has copies of its own of the few stateless parts of core/ that it needs.
hccl_sources = files(
  'api/call.c', 'api/collectives.c', 'api/communicators.c', 'api/failure.c', 'api/launch.c', 'api/registry.c',
  'api/rules.c', 'api/transfers.c', 'api/turn.c',
  'engine/combine.c', 'engine/communicator.c', 'engine/exchange.c', 'engine/routes.c',
  'net/doorman.c', 'net/environment.c', 'net/joining.c', 'net/meeting.c', 'net/mesh.c', 'net/sockets.c', 'net/wire.c',
  'net/zeromq.c',
  '../core/chip.c', '../core/text.c', '../core/threads.c',
)
