"""Draft with words: describe a team, look the draft over, accept it, and connect what it lacks."""
