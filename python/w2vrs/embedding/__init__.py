"""What Word2Vec and Doc2Vec share: their settings, what they learn, and how they are fitted."""
