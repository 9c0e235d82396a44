name: Dashboard

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      range:
        description: The commits to benchmark, as for git rev-list
        required: true

# Two runs at once would race to push their results. GitHub drops a waiting run for a newer one, so each run also
# takes the earlier commits that lack results.
concurrency: dashboard

jobs:
  benchmark:
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      RESULTS: asv_bench/.asv/results
      BRANCH: benchmark-results
    steps:
      - uses: actions/checkout@v7
        with:
          ref: main
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: pip install asv virtualenv && sudo apt-get update && sudo apt-get install --yes pocl-opencl-icd
      - name: Check out the earlier results
        run: |
          if git show-ref --quiet "origin/$BRANCH"; then
            git worktree add "$RESULTS" "$BRANCH"
          else
            git worktree add --orphan -b "$BRANCH" "$RESULTS"
          fi
      - name: Benchmark
        timeout-minutes: 330 # before the job's own limit, which would lose the finished rounds
        env:
          RANGE: ${{ inputs.range || 'main --max-count=5' }}
          SKIP: ${{ !inputs.range && '--skip-existing-successful' || '' }}
        run: |
          # One description for every runner, or each would start a series of its own.
          asv machine --machine github --os Ubuntu --arch x86_64 --cpu shared --num_cpu 4 --ram 16GB
          python asv_bench/dashboard.py "$RANGE" --no-serve --machine=github --rounds=2 ${SKIP:+"$SKIP"}
      - name: Publish what was measured
        if: failure()
        run: python asv_bench/dashboard.py --no-run --no-serve
      - name: Keep the results
        if: always()
        working-directory: ${{ env.RESULTS }}
        run: |
          git add --all
          git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
            commit --allow-empty --message "Add the results for $GITHUB_SHA"
          git push origin "$BRANCH"
      - uses: actions/upload-pages-artifact@v5
        if: always()
        with:
          path: asv_bench/.asv/html

  publish:
    needs: benchmark
    if: ${{ !cancelled() }} # a failed benchmark leaves the others worth showing
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
