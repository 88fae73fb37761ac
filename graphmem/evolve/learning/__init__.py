"""What is learned from conversations: rules, personality, reflection and supervision."""
