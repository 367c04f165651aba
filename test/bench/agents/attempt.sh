#!/bin/sh
# Stands in for Claude Code in the benchmark of the choice. A writer copies in the files that were drawn for it.
[ "$1" = --version ] && exec echo 'benchmark agent'
echo "$MUSTER_ROLE" >>"$BENCH_CALLS"
echo '{"type":"system","subtype":"init","session_id":"bench","model":"bench"}'
if [ "$MUSTER_ROLE" = selector ]; then
  # The selector is a seeded coin. Of its prompt it reads only the numbers of the two attempts.
  set -- $(head -n 2 | grep -o '\\n## Attempt [0-9]*' | grep -o '[0-9]*$')
  shift $(($(echo "$BENCH_SEED $*" | git hash-object --stdin | cksum | cut -d ' ' -f 1) % 2))
  reply='{"winner":'$1',"why":"A coin fell this way."}'
else
  head -n 2 >/dev/null
  cp -R "$BENCH_ATTEMPTS/attempt-$MUSTER_ATTEMPT/." .
  reply=null
fi
echo '{"type":"result","subtype":"success","result":"Done.","total_cost_usd":0.01,"structured_output":'"$reply"'}'
