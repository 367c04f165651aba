#!/bin/sh
# Stands in for Claude Code under takt, which passes the prompt as an argument. A call takes one second.
[ "$1" = --version ] && exec echo 'benchmark agent'
sleep 1
case $* in
*BENCH-IMPLEMENT*)
  echo implementer >>"$BENCH_CALLS"
  echo $$ >"src/$$.txt"
  ;;
*BENCH-REVIEW*) echo reviewer >>"$BENCH_CALLS" ;;
*) echo other >>"$BENCH_CALLS" ;;
esac
echo '{"type":"result","subtype":"success","result":"Done.","session_id":"bench"}'
