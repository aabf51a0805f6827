"""What `studio doctor` and Help › Report a problem tell of the app and of this computer."""
