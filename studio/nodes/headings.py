"""What stands between a question and the text that is sent along with it. Extensions split messages there."""

ATTACHED_FILE = "Attached file: "
WIDER_REQUEST = "This is part of the request:\n"
