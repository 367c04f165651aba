#!/bin/sh
# Stands in for Claude Code under Muster. A call takes one second, and as little CPU as a process can.
[ "$1" = --version ] && exec echo 'benchmark agent'
echo "$MUSTER_ROLE" >>"$BENCH_CALLS"
echo '{"type":"system","subtype":"init","session_id":"bench","model":"bench"}'
# The greeting and the prompt.
if [ -n "$BENCH_PROMPTS" ]; then echo "$MUSTER_ROLE $(head -n 2 | wc -c)" >>"$BENCH_PROMPTS"; else head -n 2 >/dev/null; fi
sleep "${BENCH_SECONDS:-1}"
case $MUSTER_ROLE in
implementer)
  file="$PWD/src/$MUSTER_SUBJECT.txt"
  use='"tool_name":"Write","tool_use_id":"1","tool_input":{"file_path":"'$file'"}'
  echo '{"type":"control_request","request_id":"1","request":{"subtype":"hook_callback","input":{'"$use"'}}}'
  read -r verdict
  case $verdict in *'"allow"'*) echo "$MUSTER_SUBJECT" >"$file" ;; esac
  reply='{"status":"DONE","summary":"Wrote the file."}'
  ;;
planner) reply='{"plan":'$BENCH_PLAN'}' ;;
plan-reviewer) reply='{"problems":[]}' ;;
reviewer | final-reviewer) reply='{"spec":"met","summary":"The work is there.","findings":[]}' ;;
*)
  [ -n "$BENCH_STREAMS" ] && cat "$BENCH_STREAMS/$MUSTER_SUBJECT.jsonl" 2>/dev/null
  reply=null
  ;;
esac
printf '%s\n' '{"type":"result","subtype":"success","result":"Done.","total_cost_usd":0.01,"structured_output":'"$reply"'}'
