"""Run the command line as `python -m pyroc_stan`."""

from pyroc_stan.cli import main

if __name__ == "__main__":
    main(prog_name="pyroc-stan")
