test_args = ['-D_GNU_SOURCE']
signatures = configure_file(input: generated_text, output: 'signatures.generated.c',
  configuration: {'text': generated['tests']['signatures.generated.c']})

# Nothing here is built by default, so that importing an editable install rebuilds the library alone.
compiling = {'include_directories': private_includes, 'c_args': test_args, 'build_by_default': false}
support = static_library('support', signatures, 'cases.c', 'data.c', 'draw_by_hand.c', 'draw_by_kinds.c',
  'draw_by_recipe.c', 'draw_by_shapes.c', 'run_case.c', 'shared_jobs.c', kwargs: compiling)
watch_pool = declare_dependency(link_args: '-Wl,--wrap=parallel_for')
common = compiling + {'link_whole': parts + support, 'dependencies': system_libraries + watch_pool}

# The same output on every instruction set, thread count and machine; see expected_hashes.txt.
hashes = executable('hashes', 'hashes.c', kwargs: common)
foreach isa : instruction_sets.keys()
  foreach threads : ['1', '3']
    test(f'guard pages and hashes, @isa@, @threads@ threads', hashes, args: files('expected_hashes.txt'), timeout: 600,
      env: {'ACLNN_REF_ISA': isa, 'ACLNN_REF_THREADS': threads}, suite: [isa] + (threads == '1' ? ['one_thread'] : []))
  endforeach
endforeach

# Watching a run changes no result, and touches nothing outside the tensors.
watched = {'ACLNN_REF_FIND_NAN': '1', 'ACLNN_REF_IGNORE': 'non-finite', 'ACLNN_REF_RECORD': '/dev/null',
  'ACLNN_REF_REPORT': '/dev/null'}
test('guard pages and hashes, watched', hashes, args: files('expected_hashes.txt'), env: watched, timeout: 600)

tilings = executable('tilings', 'tilings.c', 'pair_model.c',
  link_args: '-Wl,--wrap=estimate_cycles,--wrap=choose_tiling,--wrap=block_outputs,--wrap=pair_loops', kwargs: common)
foreach isa : instruction_sets.keys()
  test(f'every tiling, @isa@', tilings, env: {'ACLNN_REF_ISA': isa}, timeout: 600, suite: isa)
endforeach

test('vast shapes', executable('vast', 'vast.c', kwargs: common), timeout: 600)

subdir('probe')
with_probe = compiling + {'link_whole': common['link_whole'], 'dependencies': [probe] + common['dependencies']}
test('every kind of argument', executable('kinds', 'kinds.c', kwargs: with_probe), env: {'ACLNN_REF_CHECK': '1'})
test('steps on blocks of rows', executable('steps', 'steps.c', kwargs: with_probe), suite: 'threads')

concurrency = executable('concurrency', 'concurrency.c', kwargs: common)
test('threads', concurrency, args: 'threads', timeout: 600, suite: 'threads')
test('threads, checked', concurrency, args: 'threads', env: {'ACLNN_REF_CHECK': 'abort'}, timeout: 600, suite: 'threads')
test('threads, checked and protected', concurrency, args: 'threads',
  env: {'ACLNN_REF_CHECK': 'abort', 'ACLNN_REF_PROTECT': '1'}, timeout: 600, suite: 'threads')
test('threads, watched', concurrency, args: 'threads', env: watched, timeout: 600, suite: 'threads')
test('one executor on many threads', concurrency, args: 'executor', timeout: 600, suite: 'threads')
test('fork', concurrency, args: 'fork', timeout: 600)
test('float modes', concurrency, args: 'modes', timeout: 600, suite: 'threads')

stream_programs = executable('stream_programs', 'stream_programs.c', 'stream_model.c', kwargs: common)
test('stream programs', stream_programs, timeout: 600, suite: 'threads')
test('stream programs, checked and protected', stream_programs,
  env: {'ACLNN_REF_CHECK': '1', 'ACLNN_REF_PROTECT': '1'}, timeout: 600, suite: 'threads')
test('shared streams', executable('shared_streams', 'shared_streams.c', kwargs: common), timeout: 600, suite: 'threads')

test('cgroups', executable('cgroup', 'cgroup.c', kwargs: common))

wrapped = ['malloc', 'realloc', 'posix_memalign', 'free', 'pthread_create']
resources = executable('resources', 'resources.c', link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped), kwargs: common)
foreach check : ['0', '1']
  foreach scenario : ['failures', 'million']
    test(f'@scenario@, ACLNN_REF_CHECK=@check@', resources, args: scenario, env: {'ACLNN_REF_CHECK': check},
      timeout: 600, suite: scenario == 'million' and check == '1' ? ['slow'] : [])
  endforeach
endforeach

skip_sleeps = declare_dependency(sources: 'skip_sleeps.c', link_args: '-Wl,--wrap=clock_gettime,--wrap=sleep_until')
fuzzing = common + {'dependencies': common['dependencies'] + skip_sleeps}
foreach target : ['fuzz_operators', 'fuzz_runtime']
  replay = executable(target + '_replay', target + '.c', 'replay.c', kwargs: fuzzing)
  test(f'@target@, seeded', replay, timeout: 600)
  test(f'@target@, seeded and watched', replay, env: watched, timeout: 600)
  test(f'@target@, seeded and dry', replay, env: {'ACLNN_REF_DRY_RUN': '1', 'ACLNN_REF_MEMORY': '4G'}, timeout: 600)
  if target == 'fuzz_runtime'
    test(f'@target@, seeded and protected', replay, env: {'ACLNN_REF_PROTECT': '1'}, timeout: 600)
  endif
  if get_option('fuzz')
    executable(target, target + '.c', link_args: '-fsanitize=fuzzer', kwargs: fuzzing)
  endif
endforeach

# These hold libhccl's code themselves, and so look for libzmq in this folder.
zeromq = custom_target(output: 'libaclnn_ref_zmq.so', command: [find_program('link_zeromq.sh'), '@OUTPUT@'])
with_hccl = compiling + {'link_whole': hccl_part, 'link_with': libaclnn_ref, 'dependencies': hccl_libraries}
if get_option('b_sanitize') == 'thread'
  watch_frames = declare_dependency(sources: 'watch_frames.c', link_args: '-Wl,--wrap=zmq_load')
  with_hccl += {'dependencies': hccl_libraries + watch_frames}
endif
many_ranks = executable('many_ranks', 'many_ranks.c', kwargs: with_hccl)
test('16 ranks, 10,000 collectives', many_ranks, depends: zeromq, timeout: 600, suite: 'slow')
test('16 ranks, checked and protected', many_ranks, args: '300', depends: zeromq, timeout: 600, suite: 'threads',
  env: {'ACLNN_REF_CHECK': 'abort', 'ACLNN_REF_PROTECT': '1'})
replay = executable('fuzz_messages_replay', 'fuzz_messages.c', kwargs: with_hccl + {'c_args': test_args + '-DREPLAY'})
test('fuzz_messages, seeded', replay, depends: zeromq, timeout: 600)
if get_option('fuzz')
  executable('fuzz_messages', 'fuzz_messages.c', link_args: '-fsanitize=fuzzer', link_depends: zeromq, kwargs: with_hccl)
endif
