package com.example.shop;

/** Stands for the work that a real shop would do, and that can fail. */
public interface Mailer {
    void send(String text);
}
