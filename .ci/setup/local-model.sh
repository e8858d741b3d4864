# The default embedding model, which its tests fetch from the Hugging Face hub.
export WIKIC_TEST_LOCAL_MODEL=1
