"""Every feature through each interface that has it. `python -m bench.wide --help`"""
