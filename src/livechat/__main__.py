from livechat.cli import main

main(prog_name="livechat")
