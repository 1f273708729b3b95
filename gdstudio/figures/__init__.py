"""What each plot shows, said once as marks. The window and the exporter only draw them."""
