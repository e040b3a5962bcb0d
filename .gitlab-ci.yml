# Marks the notebooks that a push changed. Whoever can read this repository has the answers.
mark:
  image: python:3.11
  timeout: 1h
  rules:
    - if: $CI_COMMIT_BRANCH
  variables:
    GRADER: .
    GIT_DEPTH: "0" # a push may bring many commits
    UV_CACHE_DIR: .uv_cache
  cache:
    key: foldlab
    paths: [.uv_cache]
  before_script:
    - pip install uv
  script:
    - uv venv
    - uv pip install -c "$GRADER/constraints.txt" "$GRADER"
    # A first push, a force push or a run by hand has no such commit here: all is marked.
    - .venv/bin/foldlab grade submitted assignments --since="$CI_COMMIT_BEFORE_SHA" --junit results/marks.xml
  artifacts:
    when: always
    paths: [results/]
    reports:
      junit: results/marks.xml
