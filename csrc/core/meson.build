sources += files('arena.c', 'cgroup.c', 'claims.c', 'dtype.c', 'error.c', 'intervals.c', 'minifloat.c', 'pool.c',
  'chip.c', 'json.c', 'other_threads.c', 'region.c', 'settings.c', 'text.c', 'threads.c', 'view.c')
