package com.example.shop;

import io.tarry.spring.DelayId;
import io.tarry.spring.DueTime;
import io.tarry.spring.TarryTemplate;
import java.time.Instant;
import java.time.ZoneId;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Service;

@Service
record Digests(TarryTemplate tarry, Mailer mailer) {
    void subscribe(String user, ZoneId zone) {
        tarry.repeat("digests", user, "daily digest", "0 9 * * *", zone).join();
    }

    @KafkaListener(topics = "digests", groupId = "digests")
    void send(String kind, @DelayId String user, @DueTime Instant due) {
        mailer.send(kind + " for " + user + " at " + due);
    }
}
