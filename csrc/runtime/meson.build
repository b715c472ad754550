sources += files(
  'api/arrays.c', 'api/config.c', 'api/context.c', 'api/data_buffer.c', 'api/event.c', 'api/executor.c',
  'api/extensions.c', 'api/load_only.c', 'api/log.c', 'api/memory.c', 'api/options.c', 'api/process.c',
  'api/stream.c', 'api/tensor.c', 'api/transfer.c', 'api/virtual_memory.c', 'api/weight_size.c',
  'call/call.c', 'call/exact.c', 'call/executor.c', 'call/overlap.c', 'call/phase_one.c', 'call/phase_two.c',
  'call/reading.c', 'call/trace.c',
  'state/access.c', 'state/blocks.c', 'state/budget.c', 'state/context.c', 'state/descriptors.c',
  'state/future_records.c',
  'state/handles.c', 'state/host_fault.c', 'state/leak_report.c', 'state/lock.c', 'state/mappings.c',
  'state/physical.c', 'state/stream.c',
  'checker/findings.c', 'checker/order.c', 'checker/pending.c',
)
