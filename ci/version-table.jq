# The input is one run for each version with SVM, then one for each without.

def name: .id | sub("\\[rocm0\\]"; "") | sub("rocm0,"; "");
def cell($key):
    if . == null or .status == "skip" then "-"
    elif .status == "pass" or .status == "xfail" then .observed[$key] // "-" | tostring
    else "**fails**" end;

# A row for each result of the case, with a cell for each run.
def rows($runs; $case; $key):
    $runs[0].results[] | select("\(.suite).\(.case)" == $case) | .id as $id
    | {title: "`\(name)`", key: $key,
       cells: [$runs[] | [.results[] | select(.id == $id)][0] | cell($key)]};

def failures($runs):
    [$runs[].results[] | select(.status != "pass" and .status != "skip") | .id] | unique[] as $id
    | {title: "`\({id: $id} | name)`", key: "status",
       cells: [$runs[] | .results[] | select(.id == $id)
               | {pass: "passes", skip: "-"}[.status]
                 // (.observed.known_defect | values | "**\(.)**") // "**fails**"]};

def topics: [
    ["A request for 0 bytes", "memory.size_zero", "answer"],
    ["HIP's raw type of a pointer", "pointer.classify", "raw_type"],
    ["HIP's raw type of a heap pointer", "pointer.foreign", "heap"],
    ["HIP's raw type of NULL", "pointer.foreign", "null"],
    ["HSA's raw type of a pointer", "pointer.hsa_agrees", "hsa_type"],
    ["What UCX takes memory for", "pointer.hsa_agrees", "ucx_takes_it_for"],
    ["The size in the free event of 64 bytes", "hooks.small_block", "size_at_free"],
    ["Whether a mechanism sees an allocator", "hooks.allocator", "visible"],
    ["What tells a cache that an address was reused", "hooks.address_reuse", "told_by"]
];

def table($title; $with; $without):
    ($without | map(select(. as $row | $with | all(. != $row)) | .title += " without SVM")) as $other
    | ($versions | split(" ")) as $columns
    | "", "### \($title)", "",
      "| Result | \($columns | join(" | ")) |", "|---|\($columns | map("---") | join("|"))|",
      (($with + $other)[] | select(any(.cells[]; . != "-")) | "| \(.title) | \(.cells | join(" | ")) |");

.[:length / 2] as $with | .[length / 2:] as $without
| table("Results that meet a defect"; [failures($with)]; [failures($without)]),
  (topics[] as [$title, $case, $key]
   | table($title; [rows($with; $case; $key)]; [rows($without; $case; $key)]))
