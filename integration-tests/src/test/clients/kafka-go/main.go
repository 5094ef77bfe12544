// kafka-go behind the command line that ProgramClient describes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go"
)

func main() {
	action, address, topic, rest := os.Args[1], os.Args[2], os.Args[3], os.Args[4:]
	if action == "produce" {
		produce(address, topic, rest[0], rest[1:])
	} else {
		count, err := strconv.Atoi(rest[1])
		check(err)
		consume(address, topic, rest[0], count)
	}
}

func produce(address, topic, delay string, values []string) {
	writer := &kafka.Writer{
		Addr:         kafka.TCP(address),
		Topic:        topic,
		RequiredAcks: kafka.RequireAll,
		BatchTimeout: 10 * time.Millisecond,
	}
	var messages []kafka.Message
	for _, value := range values {
		message := kafka.Message{Value: []byte(value)}
		if delay != "" {
			message.Headers = []kafka.Header{{Key: "x-delay", Value: []byte(delay)}}
		}
		messages = append(messages, message)
	}
	check(writer.WriteMessages(context.Background(), messages...))
	check(writer.Close())
}

func consume(address, topic, group string, count int) {
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers:     []string{address},
		Topic:       topic,
		GroupID:     group,
		MaxWait:     500 * time.Millisecond,
		ErrorLogger: log.Default(),
	})
	for i := 0; i < count; i++ {
		// In a group, reading a message commits it.
		message, err := reader.ReadMessage(context.Background())
		check(err)
		fmt.Println(string(message.Value))
	}
	check(reader.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
