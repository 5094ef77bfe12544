package com.example.shop;

import io.tarry.spring.TarryTemplate;
import java.time.Duration;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Service;

@Service
record Orders(TarryTemplate tarry, Mailer mailer) {
    void place(String order) {
        tarry.schedule("timeouts", order, order, Duration.ofMinutes(30)).join();
    }

    void pay(String order) {
        tarry.cancel("timeouts", order).join();
    }

    @KafkaListener(topics = "timeouts")
    void timeOut(String order) {
        mailer.send(order + " was not paid");
    }
}
