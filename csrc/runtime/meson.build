sources += files(
  'api/arrays.c', 'api/config.c', 'api/context.c', 'api/data_buffer.c', 'api/event.c', 'api/executor.c',
  'api/extensions.c', 'api/for_hccl.c', 'api/graph.c', 'api/graph_dump.c', 'api/host_code.c', 'api/load_only.c',
  'api/log.c', 'api/memory.c', 'api/notify.c', 'api/options.c', 'api/process.c', 'api/profiling.c', 'api/stream.c',
  'api/stream_attributes.c', 'api/tensor.c', 'api/transfer.c', 'api/values.c', 'api/virtual_memory.c',
  'api/weight_size.c',
  'call/call.c', 'call/exact.c', 'call/executor.c', 'call/launch.c', 'call/overlap.c', 'call/phase_one.c',
  'call/phase_two.c', 'call/reading.c', 'call/trace.c',
  'streams/capture.c', 'streams/context.c', 'streams/event.c', 'streams/graph.c', 'streams/mark.c', 'streams/queue.c',
  'streams/sleep.c', 'streams/stream.c', 'streams/submit.c', 'streams/update.c', 'streams/waiting.c', 'streams/work.c',
  'state/access.c', 'state/blocks.c', 'state/budget.c', 'state/descriptors.c', 'state/handles.c', 'state/host_fault.c',
  'state/leak_report.c', 'state/lock.c', 'state/mappings.c', 'state/physical.c',
  'checker/findings.c', 'checker/order.c', 'checker/pending.c',
)
