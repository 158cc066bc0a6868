# Turns Meson's test log into one line for each test: "passed", "failed" or "skipped", then which.
# A cmocka program counts as its cases, and any other program as one. Each line that begins with
# SKIP is one skip; with ", in part: " in it, the rest of that test has run and counts as well.
function finish() {
    if (name != "" && result != "exit status 0" && result != "exit status 77" && !failures)
        print "failed " name " (" result ")"
    else if (result == "exit status 77" && !cases)
        print "skipped " name
    else if (name != "" && !cases)
        print "passed " name
    name = result = ""
    cases = failures = in_summary = 0
}

/^test: / { finish(); name = $0; sub(/^test: +/, "", name) }
/^result: / { result = $0; sub(/^result: +/, "", result) }
/^\[==========\] / { in_summary = / run\.$/ }
/^\[       OK \]/ { cases++; print "passed " name ": " $NF }
/^\[  FAILED  \]/ && !in_summary { cases++; failures++; print "failed " name ": " $NF }
/^SKIP / { cases += $0 !~ /, in part: /; print "skipped " name ": " substr($0, 6) }
END { finish() }
