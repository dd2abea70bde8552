release: llvm-triage migrate
web: HOST=${HOST:-0.0.0.0} llvm-triage serve --no-worker
worker: llvm-triage worker
