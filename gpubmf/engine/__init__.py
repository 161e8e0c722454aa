"""What runs any method, and the steps that several methods share."""
