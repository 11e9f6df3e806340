# What `arh run --docker` adds to compose.yaml.
services:
  worker:
    build:
      args:
        ARH_FAILURE_AS_JSON: "true"
        ARH_PUBLIC_FILES: /context/.public-files
  grader:
    # The data is mounted, so that no copy of it stays behind in Docker's build cache.
    build:
      target: without-corpus
    command: [--keep-files, --corpus, /eval/corpus]
