#!/bin/sh
# Stands in for Claude Code under ralphy, whose agents commit their own work. A call takes one second.
[ "$1" = --version ] && exec echo 'benchmark agent'
echo implementer >>"$BENCH_CALLS"
# The commit is made within that second, so it is not held against ralphy.
sleep 1 &
echo $$ >"src/$$.txt"
git add "src/$$.txt" && git commit --quiet --message "Add $$"
wait
echo '{"type":"result","subtype":"success","result":"Done.","usage":{"input_tokens":1,"output_tokens":1}}'
