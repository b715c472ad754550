test_args = ['-D_GNU_SOURCE']
support = static_library('support', 'cases.c', 'run_case.c', include_directories: public_includes, c_args: test_args)
common = {'include_directories': public_includes, 'c_args': test_args, 'link_with': support, 'link_whole': parts,
  'dependencies': system_libraries}

# The same output on every instruction set, thread count and machine; see expected_hashes.txt.
hashes = executable('hashes', 'hashes.c', kwargs: common)
foreach isa : instruction_sets.keys()
  foreach threads : ['1', '3']
    test(f'guard pages and hashes, @isa@, @threads@ threads', hashes, args: files('expected_hashes.txt'), timeout: 600,
      env: {'ACLNN_REF_ISA': isa, 'ACLNN_REF_THREADS': threads}, suite: isa)
  endforeach
endforeach

concurrency = executable('concurrency', 'concurrency.c', kwargs: common)
test('threads', concurrency, args: 'threads', timeout: 600, suite: 'threads')
test('threads, checked', concurrency, args: 'threads', env: {'ACLNN_REF_CHECK': 'abort'}, timeout: 600, suite: 'threads')
test('threads, checked and protected', concurrency, args: 'threads',
  env: {'ACLNN_REF_CHECK': 'abort', 'ACLNN_REF_PROTECT': '1'}, timeout: 600, suite: 'threads')
test('fork', concurrency, args: 'fork', timeout: 600)
test('float modes', concurrency, args: 'modes', timeout: 600, suite: 'threads')

test('CPU quota', executable('cpu_quota', 'cpu_quota.c', kwargs: common + {'include_directories': private_includes}))

wrapped = ['malloc', 'realloc', 'posix_memalign', 'free', 'pthread_create']
resources = executable('resources', 'resources.c', link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped), kwargs: common)
foreach check : ['0', '1']
  foreach scenario : ['failures', 'million']
    test(f'@scenario@, ACLNN_REF_CHECK=@check@', resources, args: scenario, env: {'ACLNN_REF_CHECK': check},
      timeout: 600, suite: scenario == 'million' and check == '1' ? ['slow'] : [])
  endforeach
endforeach

foreach target : ['fuzz_operators', 'fuzz_runtime']
  replay = executable(target + '_replay', target + '.c', 'replay.c', kwargs: common)
  test(f'@target@, seeded', replay, timeout: 600)
  if target == 'fuzz_runtime'
    test(f'@target@, seeded and protected', replay, env: {'ACLNN_REF_PROTECT': '1'}, timeout: 600)
  endif
  if get_option('fuzz')
    executable(target, target + '.c', link_args: '-fsanitize=fuzzer', kwargs: common)
  endif
endforeach
