"""Tables from the text and graphics of PDFs."""
