"""ClinicDrift: is a screening model still safe at this clinic?"""
