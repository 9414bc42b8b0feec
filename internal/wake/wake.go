// Package wake tells a goroutine that there is something to look at.
package wake

// Signal never blocks. In a channel with room for one, a signal that is waiting stands for any number.
func Signal(waiting chan<- struct{}) {
	select {
	case waiting <- struct{}{}:
	default:
	}
}
