package com.example.shop;

import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.stereotype.Service;

@Service
record Alerts(Mailer mailer) {
    @KafkaListener(topics = "timeouts-dlt", groupId = "alerts")
    void giveUp(String order, @Header(KafkaHeaders.DLT_EXCEPTION_CAUSE_FQCN) String cause) {
        mailer.send("gave up on " + order + " after " + cause);
    }
}
