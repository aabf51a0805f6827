"""The examples' test cases, and the scripted replies from which they are recorded."""

from scripts.example_cases import documents, first_steps, office, paperwork, patterns, rules

EXAMPLES = {
    name: example
    for module in (first_steps, patterns, rules, documents, office, paperwork)
    for name, example in module.EXAMPLES.items()
}
