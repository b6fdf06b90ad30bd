"""Critics' reviews from version 1.0 of the Rotten Tomatoes API."""
