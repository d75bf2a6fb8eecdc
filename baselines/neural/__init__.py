"""Networks trained with CTC: DNN, LSTM, and a head on the pretrained encoder."""
